resource "terraform_data" "migrate" {
  input = "longer note"

  provisioner "local-exec" {
    command = "echo migrating"
  }
}
