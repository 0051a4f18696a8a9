variable "token" {
  sensitive = true
}

resource "terraform_data" "migrate" {
  provisioner "local-exec" {
    command     = "echo migrating"
    environment = { TOKEN = var.token }
  }
}
