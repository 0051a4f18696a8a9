resource "terraform_data" "a" {
  triggers_replace = 2
}
resource "terraform_data" "c" {
  for_each         = { p = terraform_data.a.id, q = terraform_data.a.id }
  triggers_replace = each.value
}
