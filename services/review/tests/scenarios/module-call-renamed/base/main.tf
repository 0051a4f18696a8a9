module "web" {
  source = "./service"
  name   = "storefront"
}
