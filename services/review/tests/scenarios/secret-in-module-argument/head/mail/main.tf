variable "password" {
  sensitive = true
}

resource "null_resource" "login" {
  triggers = { user = "mailer", auth = "mailer:${var.password}" }
}
