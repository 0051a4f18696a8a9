module "naming" {
  source     = "./naming"
  generation = "2"
}

locals {
  prefix = "shop-${module.naming.suffix}"
}

module "site" {
  source   = "./site"
  for_each = toset(["eu", "us"])
  name     = "${local.prefix}-${each.key}"
}
