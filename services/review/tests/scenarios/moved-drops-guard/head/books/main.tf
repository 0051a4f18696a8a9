resource "terraform_data" "this" {
  input = "daily"
}
