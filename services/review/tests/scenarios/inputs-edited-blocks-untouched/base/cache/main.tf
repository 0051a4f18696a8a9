variable "size" {}

resource "terraform_data" "node" {
  input = var.size
}
