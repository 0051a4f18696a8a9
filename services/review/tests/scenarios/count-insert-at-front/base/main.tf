locals {
  tenants = ["birch", "cedar"]
}

resource "null_resource" "tenant" {
  count    = length(local.tenants)
  triggers = { name = local.tenants[count.index] }
}
