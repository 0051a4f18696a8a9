variable "pin" {
  sensitive = true
}

resource "terraform_data" "source" {
  input = var.pin
}

resource "terraform_data" "header" {
  input = "Basic ${base64encode("app:${terraform_data.source.output}")}"
}
