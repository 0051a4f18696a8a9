module "storefront" {
  source = "./service"
  name   = "storefront"
}
