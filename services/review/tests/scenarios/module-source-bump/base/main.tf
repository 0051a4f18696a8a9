module "store" {
  source = "./store-v1"
  name   = "orders"
}
