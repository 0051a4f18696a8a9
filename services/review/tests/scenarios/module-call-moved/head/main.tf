module "customer" {
  source   = "./tenant"
  for_each = toset(["a.example", "b.example"])
}

moved {
  from = module.tenant
  to   = module.customer
}
