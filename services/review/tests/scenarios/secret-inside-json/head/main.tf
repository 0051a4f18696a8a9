variable "c" {
  sensitive = true
  default   = "{\"password\":\"NEWinner-222\"}"
}
resource "terraform_data" "a" {
  input = var.c
}
resource "terraform_data" "b" {
  input = jsondecode(terraform_data.a.output).password
}
