resource "terraform_data" "site" {
  input = { host = "shop.example.test", note = "new" }
}

resource "local_file" "conf" {
  filename = "site.conf"
  content  = templatefile("site.tftpl", { host = terraform_data.site.input.host })
}
