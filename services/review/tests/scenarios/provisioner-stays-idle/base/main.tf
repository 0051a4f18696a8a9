resource "terraform_data" "migrate" {
  input = "note"

  provisioner "local-exec" {
    command = "echo migrating"
  }
}
