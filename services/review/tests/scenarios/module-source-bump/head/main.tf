module "store" {
  source = "./store-v2"
  name   = "orders"
}
