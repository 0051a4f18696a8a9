module "tenant" {
  source   = "./tenant"
  for_each = toset(["a.example", "b.example"])
}
