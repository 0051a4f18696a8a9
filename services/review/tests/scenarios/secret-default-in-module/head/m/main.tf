variable "p" {
  sensitive = true
  default   = "NEWmod-222"
}
resource "terraform_data" "a" {
  input = "Bearer ${var.p}"
}
output "o" {
  value = split(" ", terraform_data.a.output)[1]
}
