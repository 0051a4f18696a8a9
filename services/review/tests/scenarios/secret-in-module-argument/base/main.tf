module "mail" {
  source   = "./mail"
  password = "fake-smtp-old-62fe"
}
