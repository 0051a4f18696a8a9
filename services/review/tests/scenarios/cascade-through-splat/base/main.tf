resource "random_id" "node" {
  count       = 2
  byte_length = 4
}

locals {
  hosts = [for hex in random_id.node[*].hex : "node-${hex}"]
}

resource "terraform_data" "pool" {
  input = local.hosts
}
