resource "terraform_data" "vault" {
  triggers_replace = "zone-a"

  lifecycle {
    prevent_destroy = true
  }
}

resource "terraform_data" "banner" {
  input = "hello"
}
