locals {
  tier = "small"
}

resource "terraform_data" "cluster" {
  input            = "first note"
  triggers_replace = "eu-1"
}

resource "null_resource" "pool" {
  triggers = { name = "${terraform_data.cluster.triggers_replace}-${local.tier}" }
}
