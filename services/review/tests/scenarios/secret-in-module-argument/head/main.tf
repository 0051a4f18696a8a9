module "mail" {
  source   = "./mail"
  password = "fake-smtp-new-b915"
}
