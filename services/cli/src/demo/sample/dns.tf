resource "terraform_data" "zone" {
  input = "example.com"
}

resource "terraform_data" "record" {
  for_each = {
    shop   = "192.0.2.10"
    status = "192.0.2.20"
  }

  input = {
    name    = "${each.key}.${terraform_data.zone.input}"
    address = each.value
  }
}
