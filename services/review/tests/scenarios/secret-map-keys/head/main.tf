variable "tokens" {
  type      = map(string)
  sensitive = true
}

resource "terraform_data" "tokens" {
  input = var.tokens
}

output "tokens" {
  value = terraform_data.tokens.output

  sensitive = true
}
