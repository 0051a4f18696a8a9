locals {
  tier = "large"
}

resource "terraform_data" "cluster" {
  input            = "second note"
  triggers_replace = "eu-1"
}

resource "null_resource" "pool" {
  triggers = { name = "${terraform_data.cluster.triggers_replace}-${local.tier}" }
}
