resource "terraform_data" "by_local" {
  input = local.owner
}

resource "terraform_data" "by_variable" {
  input = { replicas = var.replicas }
}

module "cache" {
  source = "./cache"
  size   = "large"
}
