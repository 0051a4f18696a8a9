variable "pin" {
  sensitive = true
}

resource "local_sensitive_file" "pin" {
  filename = "pin.txt"
  content  = var.pin
}
