// Subscribes to the simulated CUPTI and prints the callbacks for two calls.
#include <cstdio>
#include <cupti.h>

static void print(void *, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  auto call = (const CUpti_CallbackData *)data;
  const char *name;
  cuptiGetCallbackName(domain, id, &name);
  printf("%s %s %zu", name, call->functionName,
         ((const cudaMemcpy_v3020_params *)call->functionParams)->count);
  if (call->callbackSite == CUPTI_API_EXIT) printf(" = %d", *(int *)call->functionReturnValue);
  printf("\n");
}

int main() {
  CUpti_SubscriberHandle subscriber, second;
  char bytes[8];
  cuptiSubscribe(&subscriber, print, nullptr);
  if (cuptiSubscribe(&second, print, nullptr) == CUPTI_SUCCESS) return 1;
  cuptiEnableDomain(true, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
  cuptiEnableCallback(false, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                      CUPTI_RUNTIME_TRACE_CBID_cudaFree_v3020);
  cudaMemcpy(bytes, bytes + 4, 3, cudaMemcpyKind(9));
  cudaFree(nullptr);
  cuptiUnsubscribe(subscriber);
  return cudaMemcpy(bytes, bytes + 4, 4, cudaMemcpyHostToHost);
}
