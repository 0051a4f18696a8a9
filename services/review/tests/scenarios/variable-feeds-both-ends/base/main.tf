variable "v" {}
resource "terraform_data" "a" {
  input = var.v
}
resource "terraform_data" "b" {
  input = "${var.v}-${terraform_data.a.id}"
}
resource "terraform_data" "c" {
  input = terraform_data.a.input
}
resource "terraform_data" "k" {
  count = 2
  input = count.index == 0 ? var.v : "same"
}
resource "terraform_data" "l" {
  count = 2
  input = "${terraform_data.k[count.index].input}-${var.v}"
}
