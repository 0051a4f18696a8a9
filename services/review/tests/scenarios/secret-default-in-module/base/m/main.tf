variable "p" {
  sensitive = true
  default   = "OLDmod-111"
}
resource "terraform_data" "a" {
  input = "Bearer ${var.p}"
}
output "o" {
  value = split(" ", terraform_data.a.output)[1]
}
