resource "terraform_data" "vault" {
  triggers_replace = "zone-b"
}

resource "terraform_data" "banner" {
  input = "hello"
}
