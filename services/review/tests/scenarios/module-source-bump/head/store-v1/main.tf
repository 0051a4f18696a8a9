variable "name" {}

resource "terraform_data" "disk" {
  input            = var.name
  triggers_replace = "gp2"

  lifecycle {
    prevent_destroy = true
  }
}
