locals {
  cfg = merge({ x = "1" }, { id = terraform_data.a.id })
  all = { for k, v in { p = "1", q = terraform_data.a.id } : k => v }
}
resource "terraform_data" "a" {
  triggers_replace = 1
}
resource "terraform_data" "b" {
  triggers_replace = local.cfg.id
}
resource "terraform_data" "c" {
  for_each         = { p = "1", q = terraform_data.a.id }
  triggers_replace = each.value
}
