locals {
  tenants = ["ash", "birch", "cedar"]
}

resource "terraform_data" "tenant" {
  count            = length(local.tenants)
  triggers_replace = local.tenants[count.index]
}
