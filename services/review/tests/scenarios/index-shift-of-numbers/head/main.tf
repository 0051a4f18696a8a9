resource "terraform_data" "a" {
  count            = length([80, 8080])
  triggers_replace = [80, 8080][count.index]
}
