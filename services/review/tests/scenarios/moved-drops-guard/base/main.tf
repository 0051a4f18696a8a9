resource "terraform_data" "ledger" {
  input = "daily"

  lifecycle {
    prevent_destroy = true
  }
}
