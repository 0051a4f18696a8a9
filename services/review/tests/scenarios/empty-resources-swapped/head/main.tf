resource "null_resource" "reindex" {
  provisioner "local-exec" {
    command = "echo reindexing"
  }
}
