/** The unary methods of Spring gRPC's services, and gRPC clients. */
@Internal
@NullMarked
package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
