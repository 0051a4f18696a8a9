resource "terraform_data" "node" {
  count = 0

  provisioner "local-exec" {
    when    = destroy
    command = "echo draining"
  }
}
