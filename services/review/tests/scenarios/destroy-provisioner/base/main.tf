resource "terraform_data" "node" {
  count = 1

  provisioner "local-exec" {
    when    = destroy
    command = "echo draining"
  }
}
