module "books" {
  source = "./books"
}

moved {
  from = terraform_data.ledger
  to   = module.books.terraform_data.this
}
