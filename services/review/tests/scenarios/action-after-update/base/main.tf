resource "terraform_data" "site" {
  input = "v1"
}
