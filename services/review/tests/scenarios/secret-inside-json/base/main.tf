variable "c" {
  sensitive = true
  default   = "{\"password\":\"OLDinner-111\"}"
}
resource "terraform_data" "a" {
  input = var.c
}
resource "terraform_data" "b" {
  input = jsondecode(terraform_data.a.output).password
}
