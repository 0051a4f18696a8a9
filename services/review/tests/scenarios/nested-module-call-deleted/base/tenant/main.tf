module "store" {
  source = "../store"
}
