resource "terraform_data" "a" {
  triggers_replace = 1
}
resource "terraform_data" "c" {
  for_each         = { p = terraform_data.a.id }
  triggers_replace = each.value
}
