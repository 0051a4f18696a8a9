variable "name" {}

resource "terraform_data" "disk" {
  input            = var.name
  triggers_replace = "gp3"
}
