resource "terraform_data" "vault" {
  triggers_replace = "zone-a"

  lifecycle {
    prevent_destroy = true
  }
}

resource "terraform_data" "banner" {
  input = local.greeting

  lifecycle {
    precondition {
      condition     = length(local.greeting) < 10
      error_message = "The greeting is too long."
    }
  }
}

locals {
  greeting = "hello and welcome"
}
