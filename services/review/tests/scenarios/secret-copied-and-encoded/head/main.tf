variable "password" {
  sensitive = true
}

resource "terraform_data" "source" {
  input = var.password
}

resource "terraform_data" "settings" {
  input = jsonencode({ user = "app", password = terraform_data.source.output })
}

resource "terraform_data" "url" {
  input = "amqp://app:${terraform_data.source.output}@queue.example.test"
}
