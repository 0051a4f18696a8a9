variable "p" {
  sensitive = true
}
resource "terraform_data" "a" {
  input = "Bearer ${var.p}"
}
resource "terraform_data" "b" {
  input = trimprefix(terraform_data.a.output, "Bearer ")
}
resource "terraform_data" "c" {
  input = nonsensitive(var.p)
}
