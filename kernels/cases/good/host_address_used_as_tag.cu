// Host addresses reach the kernel as void*, typed pointer and uintptr_t, but are only compared, subtracted and stored.
// expect: clean
#include <cstdint>
#include <vector>

struct Customer {
  int id;
};
struct Ticket {
  const Customer *owner;
  int amount;
};
struct Summary {
  void *cookie;
  uintptr_t token;
  long owner_index;
  int total;
};

__global__ void total_for(const Ticket *tickets, int n, const Customer *who, const Customer *first, void *cookie, uintptr_t token, Summary *out) {
  int total = 0;
  for (int i = 0; i < n; ++i)
    if (tickets[i].owner == who) total += tickets[i].amount;
  *out = Summary{cookie, token, who - first, total};
}

int main() {
  std::vector<Customer> people(4);
  std::vector<Ticket> tickets;
  for (int i = 0; i < 40; ++i) tickets.push_back({&people[i % 4], 5});
  Ticket *d_tickets;
  Summary *d_out, out{};
  cudaMalloc(&d_tickets, 40 * sizeof(Ticket));
  cudaMalloc(&d_out, sizeof out);
  cudaMemcpy(d_tickets, tickets.data(), 40 * sizeof(Ticket), cudaMemcpyHostToDevice);
  total_for<<<1, 1>>>(d_tickets, 40, &people[2], people.data(), &out, (uintptr_t)&tickets, d_out);
  cudaMemcpy(&out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  cudaFree(d_tickets);
  cudaFree(d_out);
  bool ok = out.total == 50 && out.owner_index == 2 && out.cookie == &out && out.token == (uintptr_t)&tickets;
  return ok && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
