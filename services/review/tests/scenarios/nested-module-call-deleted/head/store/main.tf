resource "terraform_data" "disk" {
  input = "ssd"

  lifecycle {
    prevent_destroy = true
  }
}
