resource "terraform_data" "this" {
  input = "hourly"

  lifecycle {
    prevent_destroy = true
  }
}
