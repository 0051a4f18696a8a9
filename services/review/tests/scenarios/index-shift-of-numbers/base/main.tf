resource "terraform_data" "a" {
  count            = length([80, 443, 8080])
  triggers_replace = [80, 443, 8080][count.index]
}
